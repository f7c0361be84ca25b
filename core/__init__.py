"""Arrays in, arrays out: the kernels, the plain reference, explanations and dealing."""
