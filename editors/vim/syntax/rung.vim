" Syntax highlighting for rung schedules.
if exists('b:current_syntax')
  finish
endif

syntax keyword rungControl for par on unroll if else mode in by as
syntax keyword rungStatement word task use require input output recv send skip
syntax keyword rungStorage param let mem proc const at far
syntax keyword rungLogic and or not
syntax keyword rungWord i8 i32 f32
syntax keyword rungConstant pi
syntax match rungBuiltin /\v<(min|max|select|abs|log2|real|floor|ceil|sqrt|exp|log|cos|sin|random)\ze\s*\(/
syntax match rungBuiltin /\v<(bitrev|gray|xor|stride|rotate|bits|len|transpose|permute|reshape)\ze\s*\(/
syntax match rungNumber /\v\c<0x[0-9a-f_]+|<0b[01_]+|(<\d[0-9_]*(\.\.@![0-9_]*)?|\.\d[0-9_]*)(e[-+]?\d+)?/
syntax match rungRange /\.\./
syntax match rungComment /#.*/ contains=@Spell

highlight default link rungControl Repeat
highlight default link rungStatement Statement
highlight default link rungStorage StorageClass
highlight default link rungLogic Operator
highlight default link rungWord Type
highlight default link rungConstant Constant
highlight default link rungBuiltin Function
highlight default link rungNumber Number
highlight default link rungRange Operator
highlight default link rungComment Comment

let b:current_syntax = 'rung'
