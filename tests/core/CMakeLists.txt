add_subdirectory(kernels)
add_subdirectory(noisy_or)
add_subdirectory(sbn)
