module github.com/ctrlvet/ctrlvet/integration

go 1.26.0

require (
	github.com/creack/pty v1.1.24
	github.com/ctrlvet/ctrlvet v0.0.0
	github.com/git-pkgs/sarif v0.1.3
)

require (
	github.com/santhosh-tekuri/jsonschema/v6 v6.0.3 // indirect
	golang.org/x/text v0.14.0 // indirect
	golang.org/x/tools v0.53.0 // indirect
)

replace github.com/ctrlvet/ctrlvet => ../
