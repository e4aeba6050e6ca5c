import torch

torch.manual_seed(0)
data = torch.utils.data.TensorDataset(torch.randn(2048, 512), torch.randint(10, (2048,)))
model = torch.nn.Linear(512, 10).cuda()
optimizer = torch.optim.Adam(model.parameters())
copies = torch.cuda.Stream()
loader = torch.utils.data.DataLoader(data, 32, shuffle=True, num_workers=2, pin_memory=True)
for _ in range(3):
    for batch in loader:
        with torch.cuda.stream(copies):
            x, y = (each.cuda(non_blocking=True) for each in batch)
        torch.cuda.current_stream().wait_stream(copies)  # needed
        for each in (x, y):
            each.record_stream(torch.cuda.current_stream())
        loss = torch.nn.functional.cross_entropy(model(x), y)  # shows: CUD401
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(loss.item())
