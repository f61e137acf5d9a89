module example.com/fixture-kinds

go 1.26.0

require k8s.io/apimachinery v0.37.0
