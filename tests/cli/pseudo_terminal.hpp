// A terminal for the program's standard error, which a test can read.
#pragma once

#include <array>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

namespace dslc::test {

class PseudoTerminal {
public:
    PseudoTerminal() : master_(posix_openpt(O_RDWR | O_NOCTTY)) {
        if (master_ < 0 || grantpt(master_) != 0 || unlockpt(master_) != 0)
            throw std::runtime_error("no pseudo-terminal");
    }
    PseudoTerminal(const PseudoTerminal&) = delete;
    PseudoTerminal& operator=(const PseudoTerminal&) = delete;
    ~PseudoTerminal() { close(master_); }

    std::string path() const { return ptsname(master_); }

    /// All that was written so far, once it holds `text` or the writer is gone or long silent.
    const std::string& read_until(const std::string& text) {
        constexpr int patience_ms = 60'000;
        std::array<char, 256> piece{};
        pollfd input{.fd = master_, .events = POLLIN};
        while (seen_.find(text) == std::string::npos && poll(&input, 1, patience_ms) > 0) {
            const ssize_t count = ::read(master_, piece.data(), piece.size());
            if (count <= 0) break;
            seen_.append(piece.data(), static_cast<std::size_t>(count));
        }
        return seen_;
    }

private:
    int master_;
    std::string seen_;
};

} // namespace dslc::test
