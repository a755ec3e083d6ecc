autocmd BufRead,BufNewFile *.rung set filetype=rung
