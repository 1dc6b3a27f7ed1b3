// The threads of a block.
const i32 SIZE = 8 * 8;

struct Pair { f32 first; f32 second; };
