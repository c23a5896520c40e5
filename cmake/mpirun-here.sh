#!/bin/sh
# Usage: mpirun-here.sh RANKS PROGRAM [ARGUMENT...]
# Starts an MPI job on this host alone, over shared memory: also as root, in a container, and with
# more ranks than cores. The settings are Open MPI's, and other MPIs ignore them.
set -eu
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_plm=isolated OMPI_MCA_oob_tcp_if_include=lo
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
exec mpirun -n "$@"
