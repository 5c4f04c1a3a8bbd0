#include "osc_sm/tools/command/symbols.h"

#include "osc_sm/tools/command/text.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>

// From libstdc++, whose header is for C++ only.
char *demangle(const char *name, char *buffer, size_t *bytes,
               int *status) __asm__("__cxa_demangle");

struct file {
    const char *path;
    Dwfl_Module *module; // NULL if it cannot be read
    Dwfl *session;
    struct file *next;
};

static Dwfl_Module *module_of(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo};
    static struct file *files;
    for (const struct file *file = files; file; file = file->next)
        if (strcmp(file->path, path) == 0)
            return file->module;
    unsetenv("DEBUGINFOD_URLS"); // or the report would wait for downloads
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = dwfl_report_elf(session, path, path, -1, 0, true);
    if (session)
        dwfl_report_end(session, NULL, NULL);
    files = shmwin_keep(&(struct file){path, module, session, files}, sizeof *files);
    return module;
}

// Clang writes no index of the units' addresses, so they may have to be searched.
static Dwarf_Die *unit_at(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
        if (dwarf_haspc(unit, address - *bias) > 0)
            break;
    return unit;
}

static void add_line(struct shmwin_symbol *symbol, const char *path, int number)
{
    if (!path || number <= 0)
        return;
    symbol->lines -= symbol->lines == SHMWIN_MOST_INLINED; // the outermost matters most
    symbol->line[symbol->lines++] = (struct shmwin_line){path, number};
}

static Dwarf_Word attribute(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute found;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(entry, name, &found), &value);
    return value;
}

// These may hold functions whose code lies outside their own.
static bool may_hold_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
           tag == DW_TAG_lexical_block || tag == DW_TAG_class_type || tag == DW_TAG_structure_type;
}

// Adds the inlined calls below `scope` that hold the address, the innermost first, and returns
// whether any scope holds it. dwarf_getscopes would miss namespaces and Fortran's modules.
// NOLINTNEXTLINE(misc-no-recursion): scopes are a tree
static bool add_inlined_calls(struct shmwin_symbol *symbol, Dwarf_Die *scope, Dwarf_Addr address,
                              Dwarf_Files *files)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        bool holds = dwarf_haspc(&child, address) > 0;
        if (!holds && !may_hold_functions(tag))
            continue;
        bool is_below = add_inlined_calls(symbol, &child, address, files);
        if (holds && tag == DW_TAG_inlined_subroutine)
            add_line(symbol, dwarf_filesrc(files, attribute(&child, DW_AT_call_file), NULL, NULL),
                     (int)attribute(&child, DW_AT_call_line));
        if (holds || is_below)
            return true;
    }
    return false;
}

static void find_lines(struct shmwin_symbol *symbol, Dwfl_Module *module, Dwarf_Addr address)
{
    Dwarf_Addr bias;
    Dwarf_Files *files;
    int number;
    Dwarf_Die *unit = unit_at(module, address, &bias);
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    if (!line || dwarf_lineno(line, &number) != 0 || dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return;
    add_line(symbol, dwarf_linesrc(line, NULL, NULL), number);
    add_inlined_calls(symbol, unit, address - bias, files);
}

// Empties the brackets: "void a::b<int>::c(char) const" becomes "void a::b<>::c() const".
static void shorten(char *name)
{
    char *to = name;
    int depth = 0;
    for (const char *from = name; *from; from++) {
        depth -= depth && (*from == '>' || *from == ')');
        if (!depth)
            *to++ = *from;
        depth += *from == '<' || *from == '(';
    }
    *to = '\0';
}

static void find_function(struct shmwin_symbol *symbol, Dwfl_Module *module, Dwarf_Addr address)
{
    GElf_Off offset;
    GElf_Sym entry;
    const char *name = dwfl_module_addrinfo(module, address, &offset, &entry, NULL, NULL, NULL);
    if (!name || offset >= entry.st_size)
        return;
    char *demangled = strncmp(name, "_Z", 2) == 0 ? demangle(name, NULL, NULL, NULL) : NULL;
    if (demangled)
        shorten(demangled);
    symbol->function = shmwin_text("%.100s", demangled ? demangled : name);
    symbol->is_weak = GELF_ST_BIND(entry.st_info) == STB_WEAK;
    free(demangled);
}

struct shmwin_symbol shmwin_symbol_at(const char *path, uint64_t address)
{
    struct shmwin_symbol symbol = {0};
    Dwfl_Module *module = module_of(path);
    if (module) {
        find_function(&symbol, module, address);
        find_lines(&symbol, module, address);
    }
    return symbol;
}
