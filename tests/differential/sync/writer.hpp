// Writes a random program whose threads synchronise. It is right under the PTX memory model by construction.
//
// A kernel is a few episodes, each with memory of its own. Most are a loop over channels. A channel is a ring
// of slots that one team of threads fills and another reads, with a link each way: `full` and `empty`. How a
// slot is filled, how it is read, how far it travels and what each link is made of are drawn independently.
//
// Every thread folds all that it reads into its checksum `h`, and no result of an atomic reaches memory in a
// way that shows their order. So a program that has no race has one result, even after it has been weakened.
// A missing ordering tends to show: a slot is reused, so a reader's L1 holds its last contents, and warps
// stall at random places for times that follow from the parameter `salt`.
#pragma once

#include "script.hpp"

#include <map>
#include <utility>

namespace dslc::differential::sync {

/// The sample's source is the script's, and its first input is `salt`.
struct Draft {
    Sample sample;
    Script script;
};

/// The same seed gives the same draft everywhere.
Draft draft(std::uint64_t seed);

/// The smallest set of threads that holds both ends of a transfer.
enum class Reach : std::uint8_t { warp, block, cluster, device };

/// Whole warps, the same ones in each block.
struct Team {
    int first = 0, size = 0;
    friend bool operator==(const Team&, const Team&) = default;
    friend bool operator<(Team a, Team b) { return std::pair(a.first, a.size) < std::pair(b.first, b.size); }
};

struct Side {
    Team team;
    int leader = 0; ///< The thread that acts for the team.
};

/// Which threads of a team signal or wait. The others meet them at a barrier.
enum class Agents : std::uint8_t { all, one_a_warp, leader };

struct Link {
    enum class Kind : std::uint8_t { meeting, named_barrier, mbarrier, flag };
    Kind kind = Kind::meeting;
    Text name;     ///< Of its mbarriers or flags, or its first barrier id.
    int shift = 0; ///< How many blocks further on the waiters are.
    Agents signallers = Agents::all, waiters = Agents::all;
    int arrivals = 0;
    bool is_in_shared = false;
    bool has_outer_fences = false; ///< All threads make a seq_cst fence, and the flag's accesses are relaxed.
};

/// Where a channel's slots lie, how they are filled, and how they are read.
enum class Home : std::uint8_t { global, own_block, producer_block, consumer_block };
enum class Fill : std::uint8_t { store, store_matrix, copy_async, tma_load, tma_multicast, tma_store };
enum class Read : std::uint8_t { load, mma, wgmma, copy_async, tma_load, tma_store };

struct Channel {
    Side producer, consumer;
    Reach reach = Reach::block;
    int shift = 0;          ///< How many blocks further on the consumers are.
    bool is_to_all = false; ///< Its links join all the blocks in reach.
    Home home = Home::own_block;
    Fill fill = Fill::store;
    Read read = Read::load;
    int stages = 1;
    int fill_lag = 0, read_lag = 0; ///< For how many rounds asynchronous work stays in flight.

    Type element;
    int rows = 0, columns = 0;
    int fill_bytes = 4, read_bytes = 4; ///< Of one access.
    Text name;
    Link full, empty;

    bool fill_signals() const { return fill == Fill::tma_load || fill == Fill::tma_multicast; }
    bool fills_by_proxy() const { return fill_signals() || fill == Fill::tma_store; }
    bool reads_by_proxy() const {
        return read == Read::wgmma || read == Read::tma_load || read == Read::tma_store;
    }
};

class Writer {
public:
    explicit Writer(std::uint64_t seed);
    Draft run();

private:
    /// Who runs some lines of a loop, and in which of its trips.
    struct Turn {
        Side side;
        Text round; ///< The round that the lines belong to, which may lag behind the trip `r`.
        Text when;  ///< Empty for every trip.
    };
    enum class Contents : std::uint8_t { zeros, random };

    // kernel.cpp: the launch, memory, and lines.
    Text fresh(const char* stem) { return stem + std::to_string(names_++); }
    Text add_array(const Text& name, const Type& type, Contents contents);
    void add_map(const Text& name, int tile_rows);
    Text add_mbarriers(int count, int arrivals);
    void line(Role role, const Text& text);
    void declare(const Text& text) { declarations_.push_back({text.dsl}); }
    Text stall();
    Team whole_block() const { return {0, threads_}; }
    int blocks_in(Reach reach) const;
    Reach random_reach();

    // channels.cpp: episodes of channels.
    void channel_episode();
    Text is_in(const Team& team) const;
    std::pair<Team, Team> random_teams();
    Channel random_channel(Team from, Team to);
    void choose_route(Channel& channel);
    Turn turn(const Side& side, int lag, int rounds) const;
    void produce(const Channel& channel);
    void consume(const Channel& channel);
    void emit(const Turn& turn, Role role, const Text& text, const Text& who = {});
    void emit_by_leader(const Turn& turn, Role role, const Text& text);

    // payloads.cpp: filling and reading a slot.
    void add_slots(const Channel& channel);
    Text slot(const Channel& channel, const Turn& turn, bool is_producer) const;
    Text each_piece(const Channel& channel, const Team& team, int bytes) const;
    Text shuffled(const Channel& channel, int bytes);
    void store_all(const Channel& channel, const Turn& turn, const Text& place);
    void load_all(const Channel& channel, const Turn& turn, const Text& place, const Text& index);
    void start_fill(const Channel& channel, const Turn& turn);
    void end_fill(const Channel& channel, const Turn& turn);
    void start_read(const Channel& channel, const Turn& turn);
    void end_read(const Channel& channel, const Turn& turn);
    void read_sums(const Channel& channel);
    void proxy_fence(const Channel& channel, const Turn& turn);

    // links.cpp: barriers, mbarriers and flags.
    Link random_link(const Channel& channel, bool is_full);
    Text scope(Reach reach);
    Text order(std::initializer_list<const char*> strongest_first, int enough);
    Text fence(bool releases, Reach reach);
    Text full_fence(Reach reach);
    Text barrier(Reach reach);
    Text team_barrier(const Team& team);
    Text block_at(Reach reach, int shift) const;
    Text flag(const Channel& channel, const Link& link, int shift, const Text& round) const;
    void gather(const Turn& turn, Agents agents);
    void signal(const Channel& channel, const Link& link, const Turn& turn);
    void await(const Channel& channel, const Link& link, const Turn& turn);

    // contention.cpp: episodes in which threads compete for an atomic.
    void tally_episode();
    void lock_episode();
    void ticket_episode();

    Random random_;
    Sample sample_;
    bool is_hopper_ = true;
    int threads_ = 0, cluster_ = 1, blocks_ = 1;
    int names_ = 0;
    std::vector<Text> parameters_;
    std::vector<Line> declarations_, initialisations_, body_;
    std::map<Team, int> team_barriers_;
    int free_barrier_ = 1;

    // The episode that is being written.
    int rounds_ = 0;
    int trips_ = 0;         ///< Of its loop, which goes on until the work in flight has ended.
    bool is_split_ = false; ///< Each team has a loop of its own.
    std::map<Team, std::vector<Line>> loops_; ///< Unless it is split, there is one for the whole block.
};

} // namespace dslc::differential::sync
