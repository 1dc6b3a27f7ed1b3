struct Slot { i32 size; f32* at; };
void publish(Slot* slot, f32* at) { slot[0] = Slot{4, at}; } // shared-escape
kernel in_struct(Slot* mailbox) {
    shared f32 mine[4];
    publish(mailbox, mine);
}
