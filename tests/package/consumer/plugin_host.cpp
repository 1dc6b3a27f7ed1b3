float speed_after_a_second();

int main() { return speed_after_a_second() == 2 ? 0 : 1; }
