// Saved on Windows.
constexpr int THREADS = 96;
