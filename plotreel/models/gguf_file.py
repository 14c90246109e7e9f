"""Writing a chat model from the hub as a GGUF file, which is what llama.cpp runs."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import transformers
from gguf import GGMLQuantizationType as Precision
from safetensors import safe_open

from .encoder import Floats

ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "smollm3": gguf.MODEL_ARCH.SMOLLM3,
    "qwen2": gguf.MODEL_ARCH.QWEN2,
    "qwen3": gguf.MODEL_ARCH.QWEN3,
}
# llama.cpp rotates neighbouring channels in these, where transformers pairs the two halves of a head.
INTERLEAVED = ("llama", "smollm3")
# Four bits ruin a model that is narrower than this.
NARROWEST_IN_4_BITS = 2048


def write_gguf(source: Path, target: Path) -> None:
    config = transformers.AutoConfig.from_pretrained(source)
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    if config.model_type not in ARCHITECTURES or config.rope_parameters["rope_type"] != "default":
        raise ValueError(f"plotreel converts only {', '.join(ARCHITECTURES)} models with plain RoPE. Give a GGUF file")
    architecture = ARCHITECTURES[config.model_type]
    file = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture], use_temp_file=True)
    _add_shape(file, config)
    _add_vocabulary(file, tokenizer, config)
    names = gguf.get_tensor_name_map(architecture, config.num_hidden_layers)
    for name, weight in _weights(source, config):
        precision = _precision(name, weight, config)
        file.add_tensor(
            names.get_name(name, (".weight", ".bias")) or name, gguf.quantize(weight, precision), raw_dtype=precision
        )
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()


def _add_shape(file: gguf.GGUFWriter, config: Any) -> None:
    head_size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    file.add_block_count(config.num_hidden_layers)
    file.add_context_length(config.max_position_embeddings)
    file.add_embedding_length(config.hidden_size)
    file.add_feed_forward_length(config.intermediate_size)
    file.add_head_count(config.num_attention_heads)
    file.add_head_count_kv(config.num_key_value_heads)
    file.add_key_length(head_size)
    file.add_value_length(head_size)
    file.add_rope_dimension_count(head_size)
    file.add_rope_freq_base(config.rope_parameters["rope_theta"])
    file.add_layer_norm_rms_eps(config.rms_norm_eps)


def _add_vocabulary(file: gguf.GGUFWriter, tokenizer: Any, config: Any) -> None:
    saved = json.loads(tokenizer.backend_tokenizer.to_str())
    added = {token["id"]: token["special"] for token in saved["added_tokens"]}
    tokens = {number: text for text, number in tokenizer.get_vocab().items()}

    def kind(number: int) -> gguf.TokenType:
        if number in added:
            return gguf.TokenType.CONTROL if added[number] else gguf.TokenType.USER_DEFINED
        return gguf.TokenType.NORMAL if number in tokens else gguf.TokenType.UNUSED

    file.add_tokenizer_model("gpt2")
    file.add_tokenizer_pre(_splitting(json.dumps(saved["pre_tokenizer"])))
    file.add_token_list([tokens.get(number, f"[PAD{number}]") for number in range(config.vocab_size)])
    file.add_token_types([kind(number) for number in range(config.vocab_size)])
    file.add_token_merges([" ".join(pair) for pair in saved["model"]["merges"]])
    file.add_eos_token_id(tokenizer.eos_token_id)
    if tokenizer.bos_token_id is not None:
        file.add_bos_token_id(tokenizer.bos_token_id)
    # A chat template writes its own.
    file.add_add_bos_token(False)
    # Some templates tell the model today's date, and a seed would then give another story tomorrow.
    file.add_chat_template(re.sub(r"strftime_now\([^)]*\)", '"unknown"', tokenizer.chat_template))


def _splitting(pre_tokenizer: str) -> str:
    """llama.cpp's name for the rule that splits text into words. The rules differ most in how they take digits."""
    if "ByteLevel" not in pre_tokenizer:
        raise ValueError("plotreel converts only models with a byte-level tokenizer. Give a GGUF file")
    if "{1,3}" in pre_tokenizer:
        return "llama-bpe"
    return "qwen2" if "Regex" in pre_tokenizer else "smollm"


def _weights(source: Path, config: Any) -> Iterator[tuple[str, Floats]]:
    """One at a time, so that the whole model is never in memory."""
    heads = {"q_proj": config.num_attention_heads, "k_proj": config.num_key_value_heads}
    for shard in sorted(source.glob("*.safetensors")):
        with safe_open(shard, "pt") as opened:
            names = opened.keys()
        for name in names:
            with safe_open(shard, "pt") as opened:
                weight = opened.get_tensor(name).float().numpy()
            layer = name.split(".")[-2]
            if layer in heads and config.model_type in INTERLEAVED:
                halves = weight.reshape(heads[layer], 2, -1, *weight.shape[1:])
                weight = np.ascontiguousarray(halves.swapaxes(1, 2)).reshape(weight.shape)
            yield name, weight


def _precision(name: str, weight: Floats, config: Any) -> Precision:
    if weight.ndim == 1:
        return Precision.F32
    reads_out = "embed_tokens" in name or "lm_head" in name
    return Precision.Q8_0 if reads_out or config.hidden_size < NARROWEST_IN_4_BITS else Precision.Q4_0
