#!/bin/sh
#SBATCH --array=0-15
#SBATCH --cpus-per-task=8
#SBATCH --requeue
# sbatch slurm-array.sh PIPELINE INPUT OUTPUT
exec halotile run "$1" "$2" -o "$3" --resume \
    --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" \
    --report "$3/report-$SLURM_ARRAY_TASK_ID.json"
