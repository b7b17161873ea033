"""A Llama of 1.1 billion parameters, with random weights: a 512-token prefill and 8 greedy decode steps."""

import time

import torch
from transformers import LlamaConfig, LlamaForCausalLM

PROMPT_TOKENS = 512
DECODE_STEPS = 8


def generate(model: LlamaForCausalLM, prompt: torch.Tensor) -> None:
    tokens, cache = prompt, None
    for step in range(1 + DECODE_STEPS):
        with torch.cuda.nvtx.range(f"decode {step}" if step else "prefill"):
            output = model(tokens, past_key_values=cache, use_cache=True, logits_to_keep=1)
            tokens, cache = output.logits.argmax(-1), output.past_key_values
    torch.cuda.synchronize()


def main() -> None:
    torch.manual_seed(0)
    torch.set_default_dtype(torch.bfloat16)
    shape = LlamaConfig(
        vocab_size=32000,
        hidden_size=2048,
        intermediate_size=5632,
        num_hidden_layers=22,
        num_attention_heads=32,
        num_key_value_heads=4,
    )
    with torch.device("cuda"):
        model = LlamaForCausalLM(shape).eval()
        prompt = torch.randint(shape.vocab_size, (1, PROMPT_TOKENS))
    print(f"{model.num_parameters():,} parameters")
    with torch.inference_mode():
        generate(model, prompt)
        for _ in range(3):
            start = time.perf_counter()
            generate(model, prompt)
            print(f"{1e3 * (time.perf_counter() - start):.1f} ms")
        with torch.cuda.nvtx.range("forward"):
            generate(model, prompt)


if __name__ == "__main__":
    main()
