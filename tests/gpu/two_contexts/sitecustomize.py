"""Keeps torch from counting the devices through NVML, which knows that there is only one."""

from cudalint.runtime.importing import after_import

after_import("torch.cuda", lambda cuda: setattr(cuda, "_device_count_nvml", lambda: -1))
