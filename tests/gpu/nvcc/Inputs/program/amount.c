int amount(void) { return 10; }
