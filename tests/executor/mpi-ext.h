/* Stands in for Open MPI's header of this name. See aware_mpi.cpp. */
#pragma once

#define MPIX_CUDA_AWARE_SUPPORT 1

extern "C" int MPIX_Query_cuda_support(); // NOLINT(readability-redundant-declaration): MPICH declares it too.
