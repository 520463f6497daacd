// Neighbouring elements, aligned so that one instruction moves them all.
#pragma once

constexpr unsigned VECTOR_BYTES = 16; // the widest access

template <typename T, unsigned COUNT> struct alignas(sizeof(T) * COUNT) run_of {
    static constexpr unsigned LENGTH = COUNT;
    T at[COUNT];
};

template <typename T> using vector_of = run_of<T, VECTOR_BYTES / sizeof(T)>;
