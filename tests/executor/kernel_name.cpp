/* Kernels are in unnamed namespaces, so their names stand only in the program's own table of symbols. */
#include "internals.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <fstream>
#include <link.h>
#include <memory>
#include <vector>

namespace executor
{
namespace
{

template <class T>
std::vector<T> read_table(std::ifstream &file, size_t offset, size_t bytes)
{
    std::vector<T> table(bytes / sizeof(T));
    file.seekg(static_cast<std::streamoff>(offset));
    file.read(reinterpret_cast<char *>(table.data()), static_cast<std::streamsize>(bytes));
    return table;
}

std::string symbol_at(uintptr_t value)
{
    std::ifstream file("/proc/self/exe", std::ios::binary);
    const Elf64_Ehdr header = read_table<Elf64_Ehdr>(file, 0, sizeof(Elf64_Ehdr))[0];
    const auto sections = read_table<Elf64_Shdr>(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    for (const Elf64_Shdr &section : sections) {
        if (section.sh_type != SHT_SYMTAB)
            continue;
        const auto names =
            read_table<char>(file, sections[section.sh_link].sh_offset, sections[section.sh_link].sh_size);
        for (const Elf64_Sym &symbol : read_table<Elf64_Sym>(file, section.sh_offset, section.sh_size))
            if (symbol.st_value == value && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
                return &names[symbol.st_name];
    }
    return "";
}

} // namespace

std::string kernel_name(const void *address)
{
    Dl_info info;
    link_map *program = nullptr;
    if (!dladdr1(address, &info, reinterpret_cast<void **>(&program), RTLD_DL_LINKMAP))
        return "a kernel";
    const std::string symbol = symbol_at(reinterpret_cast<uintptr_t>(address) - program->l_addr);
    const std::unique_ptr<char, void (*)(void *)> plain(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                        free);
    if (!plain)
        return "a kernel";

    /* Of "void (anonymous namespace)::name<...>(...)", only the name is kept. */
    std::string name = plain.get();
    for (const std::string prefix : {"void ", "(anonymous namespace)::"})
        if (name.starts_with(prefix))
            name.erase(0, prefix.size());
    return name.substr(0, name.find_first_of("<("));
}

} // namespace executor
