const i32 SLOTS = 8;
