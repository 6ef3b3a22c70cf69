// A program whose runtime has threads, signals and stacks of its own.
package main

import "fmt"

func main() {
	results := make(chan int)
	go func() { results <- 42 }()
	fmt.Println(<-results)
}
