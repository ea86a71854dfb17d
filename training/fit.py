"""What every training shares: Lightning's trainer, seeds, logs, checkpoints and resuming."""

import json
import logging
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal
from zlib import crc32

import numpy as np
import torch
from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint, TQDMProgressBar
from lightning.pytorch.loggers import TensorBoardLogger
from lightning.pytorch.strategies import DDPStrategy
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from earshot_core.common.errors import EarshotError

Tensors = dict[str, Tensor]
CHECKPOINT = "last.ckpt"
_GRADIENT_LIMIT = 5.0
# These may change when a run is resumed.
_MACHINERY = {
    *("schedule.steps", "schedule.workers", "schedule.save_every", "schedule.run"),
    *("cache", "baseline", "allow_regression"),
}


@dataclass(frozen=True)
class Schedule:
    """How long to train, and on what.

    Args:
        run: The folder for logs, checkpoints and results. Name it again to resume.
        steps: Batches to learn from.
        seed: For the weights, the batches and the augmentation.
        save_every: Steps between checkpoints.
        accelerator: By default a GPU, if there is one.
        devices: GPUs, or CPU processes, on each machine.
        machines: For more, set MASTER_ADDR, MASTER_PORT and NODE_RANK on each.
        workers: Processes that gather batches. By default 4 with a GPU, and none without.
    """

    run: Path = Path("runs/latest")
    steps: int = 20_000
    seed: int = 0
    save_every: int = 500
    accelerator: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    devices: int = 1
    machines: int = 1
    workers: int | None = None

    def __post_init__(self) -> None:
        if min(self.steps, self.save_every, self.devices, self.machines) < 1 or self.seed < 0:
            raise EarshotError("A schedule's counts start at 1, and its seed at 0.")


class Batches(Dataset[Tensors]):
    """A batch depends on its seed alone, so a resumed run equals one that was never stopped."""

    def draw(self, rng: Generator) -> Tensors:
        raise NotImplementedError

    def __getitem__(self, seed: tuple[int, ...]) -> Tensors:
        return self.draw(np.random.default_rng(seed))


class Learner(LightningModule):
    def __init__(self, batches: Batches, schedule: Schedule) -> None:
        super().__init__()
        self._batches, self.schedule = batches, schedule

    @property
    def progress(self) -> float:
        return self.global_step / self.schedule.steps

    def losses(self, batch: Tensors) -> Tensors:
        """The named parts of the loss."""
        raise NotImplementedError

    def learning_rate(self) -> float:
        raise NotImplementedError

    def training_step(self, batch: Tensors) -> Tensor:
        torch.manual_seed(np.random.default_rng(self._seed(self.global_step)).integers(2**62))
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = self.learning_rate()
        parts = self.losses(batch)
        loss = torch.stack(list(parts.values())).sum()
        self.log("loss", loss, prog_bar=True, batch_size=1)
        self.log_dict({f"loss/{name}": part for name, part in parts.items()}, batch_size=1)
        return loss

    def train_dataloader(self) -> DataLoader[Tensors]:
        on_gpu, workers = self.device.type == "cuda", self.schedule.workers
        return DataLoader(
            self._batches,
            batch_size=None,
            sampler=_Seeds(self),
            num_workers=4 * on_gpu if workers is None else workers,
            pin_memory=on_gpu,
        )

    def _seed(self, step: int) -> tuple[int, ...]:
        return self.schedule.seed, self.global_rank, step

    def seeds(self) -> Iterator[tuple[int, ...]]:
        return map(self._seed, range(self.global_step, self.schedule.steps))


@dataclass
class _Seeds:
    learner: Learner

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        yield from self.learner.seeds()  # lazily, once the checkpoint has set the step


class _Progress(TQDMProgressBar):
    """One bar for the whole run, which has no epochs."""

    def on_train_epoch_start(self, trainer: Trainer, *_: Any) -> None:
        self.train_progress_bar.reset(trainer.max_steps)
        self.train_progress_bar.initial = self.train_progress_bar.n = trainer.global_step

    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, *_: Any) -> None:
        self.train_progress_bar.set_postfix(self.get_metrics(trainer, module), refresh=False)
        self.train_progress_bar.update()


class _Ddp(DDPStrategy):
    """On one machine the processes meet through a file, since PyTorch's port is open to all."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # The other processes inherit it, unless a launcher of its own began them all.
        if not os.environ.keys() & {"LOCAL_RANK", "SLURM_NTASKS"}:
            self._folder = TemporaryDirectory()
            os.environ["EARSHOT_MEETING"] = Path(self._folder.name, "meeting").as_uri()

    def setup_distributed(self) -> None:
        is_local = self.num_nodes == 1 and "EARSHOT_MEETING" in os.environ
        if is_local and not torch.distributed.is_initialized():  # a run may fit twice
            if sys.platform == "linux":
                os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
            self.set_world_ranks()
            torch.distributed.init_process_group(
                self._get_process_group_backend(),
                os.environ["EARSHOT_MEETING"],
                world_size=self.world_size,
                rank=self.global_rank,
            )
        super().setup_distributed()


def claim(run: Path, recipe: Any, tables: Iterable[Path]) -> None:
    """Note the recipe in its run's folder, or refuse to resume what another recipe began."""
    digests = [crc32(table.read_bytes()) for table in tables if table.exists()]
    text = json.dumps(asdict(recipe) | {"table of labels": digests}, default=str, indent=2)
    path = run / "recipe.json"
    if path.exists() and (run / CHECKPOINT).exists():
        before, now = _flat(json.loads(path.read_text())), _flat(json.loads(text))
        if changed := [key for key in now if key not in _MACHINERY and before.get(key) != now[key]]:
            raise EarshotError(
                f"{run} was begun with another {changed[0]}. Choose a new --schedule.run."
            )
    run.mkdir(parents=True, exist_ok=True)
    (partial := path.with_suffix(f".{os.getpid()}")).write_text(text)
    partial.replace(path)


def _flat(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        nested = isinstance(value, dict) and value
        flat |= _flat(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat


def fit(learner: Learner) -> bool:
    """Train, or go on training. Return whether this is the process that writes the results."""
    schedule = learner.schedule
    checkpoint = schedule.run / CHECKPOINT
    if (
        checkpoint.exists()
        and (done := torch.load(checkpoint, "cpu")["global_step"]) > schedule.steps
    ):
        raise EarshotError(
            f"{schedule.run} is already at step {done}. Choose a new --schedule.run."
        )
    saver = ModelCheckpoint(
        schedule.run,
        checkpoint.stem,
        every_n_train_steps=schedule.save_every,
        enable_version_counter=False,
    )
    for name in "lightning.pytorch", "lightning.fabric":
        logging.getLogger(name).setLevel(logging.WARNING)
    several = schedule.devices * schedule.machines > 1
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")  # advice meant for epochs of data
        trainer = Trainer(
            accelerator=schedule.accelerator,
            devices=schedule.devices,
            num_nodes=schedule.machines,
            # MixStyle's own weights rest on the steps that it skips.
            strategy=_Ddp(find_unused_parameters=True) if several else "auto",
            precision=_precision(schedule),
            max_steps=schedule.steps,
            gradient_clip_val=_GRADIENT_LIMIT,
            logger=TensorBoardLogger(schedule.run, name="", version="logs"),
            log_every_n_steps=max(1, min(50, schedule.steps // 50)),
            callbacks=[saver, _Progress()],
            use_distributed_sampler=False,
            enable_model_summary=False,
            benchmark=True,
        )
        trainer.fit(
            learner, ckpt_path=checkpoint if checkpoint.exists() else None, weights_only=True
        )
        trainer.save_checkpoint(checkpoint, weights_only=False)
    learner.cpu().eval()
    return trainer.is_global_zero


def _precision(schedule: Schedule) -> Literal["bf16-mixed", "16-mixed", "32-true"]:
    if schedule.accelerator in ("auto", "cuda") and torch.cuda.is_available():
        return "bf16-mixed" if torch.cuda.is_bf16_supported(False) else "16-mixed"
    fast = schedule.accelerator != "mps" and torch.cpu.get_capabilities().get("avx512_bf16")
    return "bf16-mixed" if fast else "32-true"
