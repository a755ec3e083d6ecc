-- Starts the language server in Neovim 0.10 or later. One server has all the files, so that it sees an unsaved library.
if vim.fn.has("nvim-0.10") == 0 or vim.fn.executable("rung") == 0 then
  return
end

vim.lsp.start({
  name = "rung",
  cmd = { "rung", "lsp" },
  ---@param buffer integer
  on_attach = function(_, buffer)
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  end,
}, {
  ---@param client vim.lsp.Client
  ---@return boolean
  reuse_client = function(client)
    return client.name == "rung" and not client.is_stopped(client)
  end,
})

-- An edit of a library changes the hints of its importers, and Neovim renews only those that are in a window.
vim.api.nvim_create_autocmd("BufWinEnter", {
  buffer = 0,
  ---@param event { buf: integer }
  callback = function(event)
    if vim.lsp.inlay_hint.is_enabled({ bufnr = event.buf }) then
      vim.lsp.inlay_hint.enable(true, { bufnr = event.buf })
    end
  end,
})
