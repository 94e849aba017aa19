package gpu

// Load4 returns the first four elements of s. A warp fetches them in one request, as it
// does a float4 in CUDA, where indexing takes four: v := gpu.Load4(in[4*i:]).
//
// In a kernel, s must start a multiple of 16 bytes into its slice, buffer or shared array,
// or the thread stops. Elements of 8 bytes take two requests.
func Load4[T Word](s []T) [4]T { return [4]T(s) }

// Store4 sets the first four elements of s, as [Load4] gets them.
func Store4[T Word](s []T, v [4]T) { *(*[4]T)(s) = v }

// Load2 is [Load4] for two elements. s must start at a multiple of their size together.
func Load2[T Word](s []T) [2]T { return [2]T(s) }

// Store2 sets the first two elements of s, as [Load2] gets them.
func Store2[T Word](s []T, v [2]T) { *(*[2]T)(s) = v }
