"""What is close to the machine: the compiler, intrinsics, SIMD, memory and cores."""
