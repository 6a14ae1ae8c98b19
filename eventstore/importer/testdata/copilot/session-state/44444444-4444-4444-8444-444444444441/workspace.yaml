id: 44444444-4444-4444-8444-444444444441
cwd: /src/mill
name: 'Rye: a trial'
