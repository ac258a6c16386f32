// Each malformed or misplaced pragma is an error at the pragma.
// REQUIRES: cuda
// RUN: %cuda -fsyntax-only -Xclang -verify -Xclang -verify-ignore-unexpected=note %s

__global__ void kernel(float *);
void notAKernel(float *);

void malformed(float *x, float *y) {
  // expected-error@+1 {{unknown clause 'inout'; give in, out, mode, retries, tolerance or sample}}
#pragma redundant inout(x)
  // expected-error@+1 {{expected ')'}}
#pragma redundant out(x
  // expected-error@+1 {{expected ']'}}
#pragma redundant out(x[0 : 4)
  // expected-error@+1 {{stray ';'; remove it}}
#pragma redundant out(x);
  // expected-error@+1 {{expected a variable, as in 'out(x, y)'}}
#pragma redundant out()
  // expected-error@+1 {{expected a variable, as in 'in(x, y)'}}
#pragma redundant out x in
  // expected-error@+1 {{expected ',' between variables}}
#pragma redundant out(x y)
  // expected-error@+1 {{expected ',' between variables}}
#pragma redundant out x y
  // expected-error@+1 {{write a section as 'pointer[first:count]'}}
#pragma redundant out(x[1 : ])
  // expected-error@+1 {{in one dimension}}
#pragma redundant out(x[0 : 2][0 : 2])
  // expected-error@+1 {{'mode' takes one value, as in 'mode(tmr)'}}
#pragma redundant mode tmr
  // expected-error@+1 {{'retries' takes one value}}
#pragma redundant retries(1, 2)
  // expected-error@+1 {{'tolerance' is given twice; remove one}}
#pragma redundant tolerance(1) tolerance(2)
  kernel<<<1, 1>>>(x);

  // expected-error@+1 {{use of undeclared identifier 'quad'}}
#pragma redundant mode(quad)
  kernel<<<1, 1>>>(y);
}

template <class Never> void misplaced(float *x) {
  // expected-error@+1 {{the next statement must be one kernel launch}}
#pragma redundant
  notAKernel(x);
  kernel<<<1, 1>>>(x);

  // expected-error@+1 {{must be one kernel launch}}
#pragma redundant
  for (int i = 0; i < 2; ++i)
    kernel<<<1, 1>>>(x);

  // expected-error@+1 {{must be one kernel launch}}
#pragma redundant
  {
    kernel<<<1, 1>>>(x);
  }

  // expected-error@+1 {{must be one kernel launch}}
#pragma redundant
  kernel<<<1, 1>>>(x), kernel<<<1, 1>>>(x);

  // expected-error@+1 {{must be one kernel launch}}
#pragma redundant in(x)
#pragma redundant out(x)
  kernel<<<1, 1>>>(x);
}
