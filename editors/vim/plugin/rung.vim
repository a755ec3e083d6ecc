" Vim has no client of its own for a language server. This registers `rung lsp` with the plugin vim-lsp.
if has('nvim') || !executable('rung')
  finish
endif

augroup rung_lsp
  autocmd!
  autocmd User lsp_setup call lsp#register_server({'name': 'rung', 'cmd': ['rung', 'lsp'], 'allowlist': ['rung']})
augroup END
