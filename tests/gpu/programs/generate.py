import torch
from transformers import LlamaConfig, LlamaForCausalLM

torch.manual_seed(0)
sizes = {"hidden_size": 256, "intermediate_size": 512, "num_attention_heads": 4}
model = LlamaForCausalLM(LlamaConfig(vocab_size=1000, num_hidden_layers=2, **sizes)).cuda().eval()
prompts = [torch.randint(3, 1000, (2, 12)).pin_memory() for _ in range(6)]
uploads = torch.cuda.Stream()
with torch.inference_mode():
    for prompt in prompts:
        with torch.cuda.stream(uploads):
            ids = prompt.to("cuda", non_blocking=True)
        torch.cuda.current_stream().wait_stream(uploads)  # needed
        tokens = model.generate(ids, max_new_tokens=24, do_sample=True)  # shows: CUD401
        print(tokens.sum().item())
print(model(prompts[0].cuda()).logits.sum().item())
