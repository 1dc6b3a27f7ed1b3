#include "tools/lsp/names/standard_library.hpp"

#include "dsl/support/format.hpp"
#include "parser/parser.hpp"
#include "tools/lsp/text/paths.hpp"

#include <cstdlib>
#include <fstream>

#include <pwd.h>
#include <unistd.h>

namespace dslc::lsp {
namespace {

std::string cache_folder() {
    for (const auto& [variable, below] :
         {std::pair("XDG_CACHE_HOME", "/dslc"), std::pair("HOME", "/.cache/dslc")})
        if (const char* value = std::getenv(variable); value != nullptr && is_on_disk(value))
            return std::string(value) + below;
    const passwd* user = ::getpwuid(::getuid());
    return formatted("{}/.cache/dslc", user != nullptr ? user->pw_dir : "");
}

} // namespace

StandardLibrary::StandardLibrary() {
    // Each version of the library has a folder of its own.
    std::size_t hash = 0;
    for (const LibraryFile& stored : library_files())
        hash = 31 * hash + std::hash<std::string_view>()(stored.text);
    folder_ = identity_of(formatted("{}/{:016x}", cache_folder(), hash)) + "/";
    for (const LibraryFile& stored : library_files()) {
        const SourceFile& source = sources_.add(std::string(stored.path), stored.text, true);
        parsed_.push_back({parser::parse_declarations(source, source.text, sources_), &source});
        files_.emplace_back(parsed_.back(), folder_ + source.name, folder_ + source.name);
    }
}

const FileIndex* StandardLibrary::find(std::string_view name) const {
    for (const FileIndex& file : files_)
        if (file.source.name == name) return &file;
    return nullptr;
}

void StandardLibrary::add_with_imports(std::string_view name, std::set<const FileIndex*>& into) const {
    const FileIndex* file = find(name);
    if (file == nullptr || !is_public(*file) || !into.insert(file).second) return;
    for (const syntax::Import import : file->imports)
        add_with_imports("std/" + syntax::string_value(import.path()), into);
}

void StandardLibrary::write_copies() const {
    namespace fs = std::filesystem;
    for (const FileIndex& file : files_) {
        if (std::string text; !read_regular_file(file.path, text) && text == file.source.text) continue;
        fs::create_directories(fs::path(file.path).parent_path());
        // Another server may be at the same work.
        const std::string draft = formatted("{}.{}", file.path, ::getpid());
        if (!(std::ofstream(draft, std::ios::binary) << file.source.text << std::flush))
            throw std::runtime_error(formatted("can't write '{}'", draft));
        fs::permissions(draft, fs::perms::owner_read | fs::perms::group_read | fs::perms::others_read);
        fs::rename(draft, file.path);
    }
}

} // namespace dslc::lsp
