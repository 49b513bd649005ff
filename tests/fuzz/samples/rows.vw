1 'tag |w a:2 b |x:0.5 city:paris
|w c
0 2 row|w d café
