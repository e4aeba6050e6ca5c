"""Engines that are given their tensors by address."""

SESSION = """
    def infer(session, image):
        image = image.cuda() / 255
        scores, binding = torch.empty(8, device="cuda"), session.io_binding()
        binding.bind_input("image", "cuda", 0, np.float32, image.shape, image.data_ptr())
        binding.bind_output("scores", "cuda", 0, np.float32, scores.shape, scores.data_ptr())
        pass
        session.run_with_iobinding(binding)  # CUD401
        return scores * 2
    """
HANDED = """
    class Wrapper:
        def forward(self, inputs):
            for name, tensor in inputs.items():
                self.binding.bind_input(name, device_type="cuda", buffer_ptr=tensor.data_ptr())
            self.session.run_with_iobinding(self.binding)  # CUD401
    """
BOUND_ONCE = """
    class Upscaler:
        def __init__(self, context):
            self.context, self.run, self.fill = context, torch.cuda.Stream(), torch.cuda.Stream()
            self.frame, self.result = torch.zeros(8, device="cuda"), torch.empty(8, device="cuda")
            context.set_tensor_address("frame", self.frame.data_ptr())
            context.set_tensor_address("result", self.result.data_ptr())
            torch.cuda.synchronize()
            context.execute_async_v3(self.run.cuda_stream)
            self.run.synchronize()
        def __call__(self, frame):
            with torch.cuda.stream(self.fill):
                self.frame.copy_(frame, non_blocking=True)
            pass
            self.context.execute_async_v3(self.run.cuda_stream)  # CUD401
            self.run.synchronize()
            return self.result
    """
CHANGES = {
    "a session's own stream": (SESSION, "pass", "torch.cuda.current_stream().synchronize()"),
    "a session that waits for its inputs": (SESSION, "pass", "binding.synchronize_inputs()"),
    "a session that shares the stream": (SESSION, "pass", "options = {'user_compute_stream': 0}"),
    "a session's input that a copy has waited for": (SESSION, " / 255", ""),
    "a session's input on the host": (HANDED, '"cuda"', '"cpu"'),
    "an engine that keeps its addresses": (BOUND_ONCE, "pass", "self.run.wait_stream(self.fill)"),
    "another engine's addresses": (
        BOUND_ONCE,
        'context.set_tensor_address("frame"',
        'context.other.set_tensor_address("frame"',
    ),
}
