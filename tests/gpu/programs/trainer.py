import time

import pytorch_lightning as lightning
import torch


class Regressor(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = torch.nn.Sequential(*(torch.nn.Linear(4096, 4096) for _ in range(6)))

    def training_step(self, batch):
        return self.net(batch[0].repeat(32, 1)).square().mean()

    def validation_step(self, batch):
        self.log("size", self.net(batch[0]).norm())

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), 1e-5)


class Speed(lightning.Callback):
    def on_train_batch_start(self, *_):
        torch.cuda.synchronize()
        self.began = time.perf_counter()

    def on_train_batch_end(self, *_):
        torch.cuda.synchronize()  # needed
        self.seconds = time.perf_counter() - self.began  # shows: CUD301


torch.manual_seed(0)
data = torch.utils.data.TensorDataset(torch.randn(1536, 4096))
loader, model = torch.utils.data.DataLoader(data, 128, pin_memory=True), Regressor()
quiet = dict.fromkeys(("logger", "enable_progress_bar", "enable_checkpointing"), False)
trainer = lightning.Trainer(devices=1, max_epochs=2, callbacks=[Speed()], **quiet)
trainer.fit(model, loader, loader)
print(trainer.callback_metrics["size"].item())
