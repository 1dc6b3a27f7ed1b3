#include "tools/lsp/workspace/workspace.hpp"

#include "dsl/source/encoding.hpp"
#include "tools/lsp/text/paths.hpp"

#include <algorithm>

namespace dslc::lsp {
namespace {

/// Files by their identities, and which import which.
class ImportGraph {
public:
    struct File {
        /// By the identity of their folder. A link to the file in another folder finds other imports.
        std::map<std::string, std::string> paths;
        std::vector<std::string> importers;
    };

    std::map<std::string, File> files;

    /// These, and all that import them.
    std::set<std::string> with_importers(std::vector<std::string> waiting) {
        std::set<std::string> found;
        while (!waiting.empty()) {
            const auto [identity, is_new] = found.insert(waiting.back());
            waiting.pop_back();
            const std::vector<std::string>& importers = files[*identity].importers;
            if (is_new) waiting.insert(waiting.end(), importers.begin(), importers.end());
        }
        return found;
    }
};

} // namespace

void Workspace::configure(Settings settings) {
    if (settings.arch != settings_.arch || settings.defines != settings_.defines)
        for (auto& [uri, buffer] : buffers) buffer.analysis = nullptr;
    settings_ = std::move(settings);
}

const Buffer* Workspace::last_touched(const std::string& path) const {
    const std::string identity = identity_of(path);
    const Buffer* last = nullptr;
    for (const auto& [uri, buffer] : buffers)
        if (buffer.identity == identity && (last == nullptr || buffer.touched > last->touched))
            last = &buffer;
    return last;
}

const Buffer* Workspace::find_buffer(const std::string& path) const {
    for (const auto& [uri, buffer] : buffers)
        if (buffer.path == path) return &buffer;
    return last_touched(path);
}

const Buffer* Workspace::find_rival(const Buffer& buffer) const {
    for (const auto& [uri, other] : buffers)
        if (other.identity == buffer.identity && other.text != buffer.text) return &other;
    return nullptr;
}

std::string Workspace::uri_of(const std::string& path) const {
    const Buffer* buffer = find_buffer(path);
    return buffer != nullptr ? buffer->uri : uri_of_path(path);
}

std::error_code Workspace::read(const std::string& path, const Buffer* buffer, std::string& text,
                                const Drafts& drafts) {
    if (const auto draft = drafts.empty() ? drafts.end() : drafts.find(identity_of(path));
        draft != drafts.end()) {
        text = draft->second;
        return {};
    }
    if (buffer == nullptr) return read_regular_file(path, text);
    // The compiler drops a byte-order mark, but an editor that sends one counts it as a column.
    constexpr std::string_view mark = "\xEF\xBB\xBF";
    text = buffer->text.starts_with(mark) ? " " + buffer->text.substr(mark.size()) : buffer->text;
    return {};
}

bool Workspace::is_current(const Analysis& analysis) const {
    return std::ranges::all_of(analysis.inputs(), [&](const Analysis::Input& input) {
        std::string text;
        return read(input.path, last_touched(input.path), text) == input.error &&
               decode_source(text) == input.text;
    });
}

const SharedAnalysis& Workspace::analysis_of(Buffer& buffer) const {
    if (!buffer.analysis || !is_current(*buffer.analysis)) buffer.analysis = analyze(buffer.path);
    return buffer.analysis;
}

SharedAnalysis Workspace::analyze(const std::string& path, const Drafts& drafts) const {
    std::string text;
    read(path, find_buffer(path), text, drafts); // A file that has just gone is taken for empty.
    return std::make_shared<const Analysis>(
        text, Options{.defines = settings_.defines, .arch = settings_.arch, .file_name = path},
        [&](const std::filesystem::path& import, std::string& into) {
            return read(import, last_touched(import), into, drafts);
        },
        library_);
}

std::vector<SharedAnalysis> Workspace::open_importers(const FileIndex& file) {
    std::vector<SharedAnalysis> found;
    for (auto& [uri, buffer] : buffers)
        if (buffer.identity != file.identity &&
            analysis_of(buffer)->find_by_identity(file.identity) != nullptr)
            found.push_back(buffer.analysis);
    return found;
}

std::vector<std::string> Workspace::all_folders() const {
    std::vector<std::string> all = folders;
    // Without a workspace, the files beside the open ones are still likely to import them.
    for (const auto& [uri, buffer] : buffers)
        if (folders.empty() && is_on_disk(buffer.path) && !library_.has_copy_at(buffer.identity))
            all.push_back(std::filesystem::path(buffer.path).parent_path());
    const std::filesystem::path first = all.empty() ? "/" : all.front();
    for (const std::string& folder : settings_.folders) all.push_back((first / folder).lexically_normal());
    return all;
}

std::vector<SharedAnalysis> Workspace::programs_with(const std::vector<const FileIndex*>& files,
                                                     std::string_view word,
                                                     const std::set<std::string>& known) {
    std::set<std::string> own;
    for (const FileIndex* file : files) own.insert(file->identity);
    ImportGraph graph;
    std::vector<std::string> with_word;
    std::vector<std::string> waiting = scan_.sources_in(all_folders());
    const auto add = [&](const std::string& path, const ScannedFile& scanned) {
        std::string folder = std::filesystem::path(path).parent_path();
        if (path != scanned.identity) folder = identity_of(folder);
        if (!graph.files[scanned.identity].paths.try_emplace(folder, path).second) return;
        if (!own.contains(scanned.identity) && scanned.text.find(word) != std::string::npos)
            with_word.push_back(scanned.identity);
        for (const std::string& import : scanned.imports) {
            graph.files[identity_of(import)].importers.push_back(scanned.identity);
            waiting.push_back(std::filesystem::path(import).lexically_normal());
        }
    };
    for (const auto& [uri, buffer] : buffers) add(buffer.path, scan_text(buffer.path, buffer.text));
    bool is_of_library = false; // The graph leaves out the imports of that, which any program may have.
    for (const FileIndex* file : files) {
        if (library_.has_copy_at(file->identity))
            is_of_library = true;
        else
            waiting.push_back(file->path);
    }
    while (!waiting.empty()) {
        const std::string path = std::move(waiting.back());
        waiting.pop_back();
        if (const ScannedFile* scanned = scan_.file(path)) add(path, *scanned);
    }

    const std::set<std::string> wanted = graph.with_importers(with_word);
    std::vector<SharedAnalysis> programs;
    for (const std::string& identity :
         is_of_library ? wanted : graph.with_importers({own.begin(), own.end()})) {
        if (known.contains(identity) || (!own.contains(identity) && !wanted.contains(identity))) continue;
        for (const auto& [folder, path] : graph.files[identity].paths) {
            const Buffer* buffer = find_buffer(path);
            const bool is_open = buffer != nullptr && buffer->path == path;
            programs.push_back(is_open ? analysis_of(buffers.at(buffer->uri)) : analyze(path));
        }
    }
    return programs;
}

} // namespace dslc::lsp
