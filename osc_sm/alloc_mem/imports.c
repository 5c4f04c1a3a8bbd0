#include "osc_sm/alloc_mem/imports.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined __x86_64__
enum { CALL_SLOT = R_X86_64_JUMP_SLOT };
#else
enum { CALL_SLOT = R_AARCH64_JUMP_SLOT };
#endif

struct walk {
    unsigned long long loads;
    bool is_past_loader; // whose entry precedes all that dlopen has added
    void (*visit)(const struct shmwin_import *import);
};

static const Elf64_Phdr *segment_at(const struct dl_phdr_info *object, Elf64_Word type,
                                    uintptr_t address)
{
    for (const Elf64_Phdr *at = object->dlpi_phdr; at < object->dlpi_phdr + object->dlpi_phnum;
         at++)
        if (at->p_type == type &&
            (!address || address - (object->dlpi_addr + at->p_vaddr) < at->p_memsz))
            return at;
    return NULL;
}

static uintptr_t dynamic_value(const Elf64_Dyn *entry, Elf64_Sxword tag)
{
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

// The loader has added the object's base to these, unless they are read-only.
static const void *dynamic_table(const struct dl_phdr_info *object, const Elf64_Dyn *dynamic,
                                 Elf64_Sxword tag)
{
    uintptr_t address = dynamic_value(dynamic, tag);
    return (const void *)(address < object->dlpi_addr ? address + object->dlpi_addr : address);
}

static void visit_table(const struct walk *walk, const struct dl_phdr_info *object,
                        const Elf64_Dyn *dynamic, Elf64_Sxword table, Elf64_Sxword size)
{
    const Elf64_Sym *symbols = dynamic_table(object, dynamic, DT_SYMTAB);
    const char *names = dynamic_table(object, dynamic, DT_STRTAB);
    const Elf64_Rela *entries = dynamic_table(object, dynamic, table);
    for (size_t i = 0; i < dynamic_value(dynamic, size) / sizeof *entries; i++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entries[i].r_info)];
        uintptr_t *slot = (uintptr_t *)(object->dlpi_addr + entries[i].r_offset);
        if (symbol->st_name && symbol->st_shndx == SHN_UNDEF)
            walk->visit(&(struct shmwin_import){
                object, !walk->is_past_loader, names + symbol->st_name,
                ELF64_R_TYPE(entries[i].r_info) == CALL_SLOT ? slot : NULL});
    }
}

static int visit_object(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct walk *walk = context;
    walk->is_past_loader |= object->dlpi_addr == _r_debug.r_ldbase;
    const Elf64_Phdr *segment = segment_at(object, PT_DYNAMIC, 0);
    if (object->dlpi_adds != walk->loads)
        return 1;
    if (segment) {
        const Elf64_Dyn *dynamic = (const void *)(object->dlpi_addr + segment->p_vaddr);
        visit_table(walk, object, dynamic, DT_JMPREL, DT_PLTRELSZ);
        visit_table(walk, object, dynamic, DT_RELA, DT_RELASZ);
    }
    return 0;
}

static int count_loads(struct dl_phdr_info *object, size_t size, void *loads)
{
    (void)size;
    *(unsigned long long *)loads = object->dlpi_adds;
    return 1;
}

void shmwin_imports_visit_new(_Atomic unsigned long long *loads_seen,
                              void (*visit)(const struct shmwin_import *import))
{
    struct walk walk = {.visit = visit};
    dl_iterate_phdr(count_loads, &walk.loads);
    if (walk.loads == *loads_seen)
        return;
    // An object is listed before it is relocated. This waits for a dlopen that is under way.
    dladdr((const void *)loads_seen, &(Dl_info){0});
    if (dl_iterate_phdr(visit_object, &walk) == 0)
        *loads_seen = walk.loads;
}

void shmwin_import_redirect(const struct shmwin_import *import, uintptr_t real, uintptr_t other)
{
    uintptr_t *slot = import->call_slot, page_bytes = (uintptr_t)getpagesize();
    // A slot that is not bound yet points into its own object.
    if (!slot || (*slot != real &&
                  !(import->is_from_start_up && segment_at(import->object, PT_LOAD, *slot))))
        return;
    // The loader protects only the whole pages of that segment.
    uintptr_t page = (uintptr_t)slot & -page_bytes;
    bool is_protected = segment_at(import->object, PT_GNU_RELRO, page + page_bytes - 1);
    if (is_protected && mprotect((void *)page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return;
    __atomic_store_n(slot, other, __ATOMIC_RELAXED); // either value serves a thread that calls now
    if (is_protected)
        mprotect((void *)page, page_bytes, PROT_READ);
}
