module crabrix

go 1.22
