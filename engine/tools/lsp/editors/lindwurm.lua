-- Starts Lindwurm's language server for its files. For a mod, set `vim.g.lindwurm = { game = "../camp" }`.

local group = vim.api.nvim_create_augroup("lindwurm", {})
local filetypes = { kdl = "kdl", xlml = "xlml", shader = "xlml", material = "xlml", gui = "xlml", wurm = "wurm" }

-- One server is enough: it finds the game of each file itself.
local client

local function attach(event)
  vim.bo[event.buf].filetype = filetypes[event.file:match("%.(%w+)$"):lower()]
  if not client or vim.lsp.get_client_by_id(client) == nil then
    local config = { name = "lindwurm", cmd = { "lindwurm", "lsp" }, root_dir = vim.fn.getcwd(), init_options = vim.g.lindwurm }
    client = vim.lsp.start and vim.lsp.start(config, { bufnr = event.buf }) or vim.lsp.start_client(config)
  end
  if client then
    vim.lsp.buf_attach_client(event.buf, client)
    vim.bo[event.buf].omnifunc = "v:lua.vim.lsp.omnifunc"
    vim.bo[event.buf].tagfunc = "v:lua.vim.lsp.tagfunc"
    vim.bo[event.buf].commentstring = "// %s"
  end
end

vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile" }, {
  group = group,
  pattern = vim.tbl_map(function(extension) return "*." .. extension end, vim.tbl_keys(filetypes)),
  callback = attach,
})

-- The debugger, for those who have nvim-dap.
local has_dap, dap = pcall(require, "dap")
if has_dap then
  dap.adapters.lindwurm = { type = "executable", command = "lindwurm", args = { "debug" } }
  for _, filetype in ipairs({ "kdl", "xlml", "wurm" }) do
    dap.configurations[filetype] = dap.configurations[filetype]
      or { { type = "lindwurm", request = "launch", name = "Play", program = "${workspaceFolder}" } }
  end
end
