#include "tests/faults/support/imports.h"

#include <err.h>
#include <fnmatch.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

struct visit {
    import_chooser *choose;
    int plugins;
};

struct object {
    uintptr_t base;
    const Elf64_Dyn *dynamic;
};

static uintptr_t dynamic_entry(struct object object, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = object.dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_ptr;
    return 0;
}

static void overwrite(uintptr_t slot, uintptr_t value)
{
    uintptr_t page = (uintptr_t)getpagesize();
    if (mprotect((void *)(slot & -page), page, PROT_READ | PROT_WRITE) != 0)
        err(1, "cannot write to an import table");
    *(uintptr_t *)slot = value;
}

// glibc's loader has already turned the addresses in the dynamic section into absolute ones.
static void redirect_table(struct object object, Elf64_Sxword start_tag, Elf64_Sxword bytes_tag,
                           import_chooser *choose)
{
    const Elf64_Sym *symbols = (const Elf64_Sym *)dynamic_entry(object, DT_SYMTAB);
    const char *names = (const char *)dynamic_entry(object, DT_STRTAB);
    const Elf64_Rela *table = (const Elf64_Rela *)dynamic_entry(object, start_tag);
    size_t count = dynamic_entry(object, bytes_tag) / sizeof *table;
    if (!symbols || !names || !table)
        return;

    for (size_t i = 0; i < count; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
        if (symbol->st_shndx != SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
            continue;
        uintptr_t replacement = choose(names + symbol->st_name);
        if (replacement)
            overwrite(object.base + table[i].r_offset, replacement);
    }
}

static int visit_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct visit *visit = argument;
    if (fnmatch("*/mca_*_shmwin.so", info->dlpi_name, 0) != 0)
        return 0;

    for (const Elf64_Phdr *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        if (part->p_type != PT_DYNAMIC)
            continue;
        struct object object = {info->dlpi_addr, (void *)(info->dlpi_addr + part->p_vaddr)};
        redirect_table(object, DT_JMPREL, DT_PLTRELSZ, visit->choose);
        redirect_table(object, DT_RELA, DT_RELASZ, visit->choose);
        visit->plugins++;
    }
    return 0;
}

int imports_redirect(import_chooser *choose)
{
    struct visit visit = {.choose = choose};
    dl_iterate_phdr(visit_object, &visit);
    return visit.plugins;
}
