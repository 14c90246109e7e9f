"""Fine-tuning a causal model on film plots (thesis 2.2.4)."""

import hashlib
import json
import math
import random
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from torch import Tensor
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    PrinterCallback,
    ProgressCallback,
    Trainer,
    TrainerCallback,
    TrainingArguments,
    set_seed,
)
from transformers.pytorch_utils import Conv1D

from plotreel.errors import BadInput
from plotreel.models import trained
from plotreel.models.device import fast_dtype, torch_device
from plotreel.models.hub import fetch
from plotreel.runtime import tasks
from plotreel.storage.files import atomic
from plotreel.storage.places import Place
from plotreel.text.corpus import Film, read_corpus

from .writers import THESIS_MODEL

HELD_OUT = 0.1
IGNORED = -100


@dataclass
class Training:
    """The defaults are the thesis's, where it gives them."""

    model: str = THESIS_MODEL
    epochs: float = 12
    # If set, training stops after this many steps, whatever `epochs` says.
    steps: int = 0
    # Default 5e-5. Low-rank adapters start from nothing, and take ten times that.
    learning_rate: float = 0
    # The thesis gives no value. The usual 0.1 adds a tenth to perplexity, which is more than a short run takes off.
    label_smoothing: float = 0.01
    batch: int = 4
    max_tokens: int = 1024
    low_rank: int = 0
    validation_plots: int = 200
    save_every: int = 200
    seed: int = 0


def split(films: list[Film], seed: int) -> tuple[list[Film], list[Film]]:
    """Holds out the newest tenth, which a pretrained model is least likely to have read."""
    films = list({film.plot: film for film in films}.values())
    if len(films) < 2:
        raise BadInput("Training needs at least two plots with a known genre.", "BAD_TABLE")
    random.Random(seed).shuffle(films)
    films.sort(key=lambda film: film.year)
    cut = len(films) - math.ceil(HELD_OUT * len(films))
    return films[:cut], films[cut:]


def _loss(logits: Tensor, labels: Tensor, smoothing: float = 0, reduction: str = "mean") -> Tensor:
    return torch.nn.functional.cross_entropy(
        logits[:, :-1].flatten(0, 1).float(), labels[:, 1:].flatten(), label_smoothing=smoothing, reduction=reduction
    )


def _collate(rows: list[list[int]]) -> dict[str, Tensor]:
    labels = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], True, IGNORED)
    return {"input_ids": labels.clamp(min=0), "attention_mask": (labels != IGNORED).long(), "labels": labels}


@torch.no_grad()
def _perplexity(model: Any, rows: list[list[int]]) -> float:
    """In fp32, and without the label smoothing of the training loss."""
    total = 0.0
    for done, row in enumerate(rows):
        tasks.report("Measuring perplexity", done, len(rows))
        ids = torch.tensor([row], device=model.device)
        total += float(_loss(model.eval()(ids).logits, ids, reduction="sum"))
    return round(math.exp(total / sum(len(row) - 1 for row in rows)), 2)


class _Reporter(TrainerCallback):
    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        tasks.report("Training", state.global_step, state.max_steps)


def _checkpoints(name: str, record: dict[str, Any]) -> tuple[Path, Path | None]:
    """The folder for this run's checkpoints, and the latest whole one."""
    folder = trained.checkpoints(name, record)
    # The trainer writes its state last.
    whole = [state.parent for state in folder.glob("checkpoint-*/trainer_state.json") if state.stat().st_size]
    return folder, max(whole, key=lambda path: int(path.name.split("-")[1]), default=None)


def train(csv: Place, name: str, training: Training) -> dict[str, Any]:
    target = trained.vacant("writers", name)
    learnt, held_out = split(read_corpus(csv), training.seed)
    random.Random(training.seed).shuffle(held_out)
    digest = hashlib.sha256(repr(learnt).encode()).hexdigest()
    record = {"format_version": trained.FORMAT_VERSION, "corpus": digest, **asdict(training)}
    source, device = fetch(training.model), torch_device()
    set_seed(training.seed)
    tokenizer = AutoTokenizer.from_pretrained(source)
    model: Any = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)
    length = min(training.max_tokens, model.config.max_position_embeddings)

    def encoded(films: list[Film]) -> list[list[int]]:
        texts = [(tokenizer.bos_token or tokenizer.eos_token) + film.plot + tokenizer.eos_token for film in films]
        return list(tokenizer(texts, add_special_tokens=False, truncation=True, max_length=length).input_ids)

    validation = encoded(held_out[: training.validation_plots])
    before = _perplexity(model.to(device), validation)
    if training.low_rank:
        adapters = LoraConfig(
            r=training.low_rank, lora_alpha=2 * training.low_rank, target_modules="all-linear", task_type="CAUSAL_LM"
        )
        # GPT-2 stores its weights transposed.
        adapters.fan_in_fan_out = any(isinstance(module, Conv1D) for module in model.modules())
        model = get_peft_model(model, adapters)
    folder, latest = _checkpoints(name, record)
    if latest:
        tasks.notify(f"Resuming from {latest.name}.")
    arguments = TrainingArguments(
        str(folder),
        num_train_epochs=training.epochs,
        max_steps=training.steps or -1,
        learning_rate=training.learning_rate or (5e-4 if training.low_rank else 5e-5),
        adam_epsilon=1e-8,
        per_device_train_batch_size=training.batch,
        save_steps=training.save_every,
        save_total_limit=2,
        seed=training.seed,
        use_cpu=device == "cpu",
        bf16=fast_dtype() == torch.bfloat16,
        fp16=device == "cuda" and fast_dtype() != torch.bfloat16,
        remove_unused_columns=False,
        report_to=[],
    )

    def smoothed(outputs: Any, labels: Tensor, **_: Any) -> Tensor:
        return _loss(outputs.logits, labels, training.label_smoothing)

    rows: Any = encoded(learnt)
    trainer = Trainer(model, arguments, _collate, rows, compute_loss_func=smoothed, callbacks=[_Reporter()])
    for printer in (PrinterCallback, ProgressCallback):
        trainer.remove_callback(printer)
    trainer.train(resume_from_checkpoint=str(latest) if latest else None)
    model = trainer.accelerator.unwrap_model(model, keep_fp32_wrapper=False)
    model = model.merge_and_unload() if training.low_rank else model
    results = {
        "plots": len(learnt),
        "steps": trainer.state.global_step,
        "perplexity_before": before,
        "perplexity": _perplexity(model, validation),
    }
    with atomic(target) as draft:
        model.save_pretrained(draft)
        tokenizer.save_pretrained(draft)
        (draft / trained.RECORD).write_text(json.dumps(record | results, indent=2))
    shutil.rmtree(folder)
    return {"name": name, **results}
