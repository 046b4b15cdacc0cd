#!/bin/sh
#SBATCH --nodes=2 --ntasks-per-node=4 --gpus-per-node=4
#SBATCH --time=4:00:00 --signal=USR1@300 --requeue --open-mode=append
srun --mpi=pmix --kill-on-bad-exit polykos heat plate.h5:/u --steps 1e7 \
  --checkpoint run.h5 --resume --output relaxed.h5
status=$?
# 138 means that the signal came, and that the run has been saved.
if [ $status = 138 ]; then scontrol requeue "$SLURM_JOB_ID"; fi
exit $status
