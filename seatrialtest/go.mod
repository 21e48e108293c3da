module github.com/seatrial/seatrial/seatrialtest

go 1.22
