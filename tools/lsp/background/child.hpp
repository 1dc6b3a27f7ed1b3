// Work in a process of its own, which can be stopped at any moment and can't take the server down.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <sys/types.h>

namespace dslc::lsp {

class Child {
public:
    using Send = std::function<void(const std::string& line)>;

    /// Runs `work` in a copy of this process, which must have no other thread at work. Throws
    /// std::system_error.
    explicit Child(const std::function<void(const Send&)>& work);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    /// Kills it. The solver's processes die with it.
    ~Child();

    /// Readable when there is news.
    int descriptor() const { return pipe_; }
    /// The whole lines that have come since the last call. It does not wait.
    std::vector<std::string> receive();
    bool has_ended() const { return has_ended_; }

private:
    pid_t process_ = 0;
    int pipe_ = -1;
    std::string unread_;
    bool has_ended_ = false;
};

/// Reaps those that have died. Nothing waits for one, since on a busy machine that could delay an answer.
void bury_children();

} // namespace dslc::lsp
