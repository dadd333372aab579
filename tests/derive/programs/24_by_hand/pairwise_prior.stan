// outcomes: c 5
// observed: c
data {
  int<lower=0> N;
  array[N] int order;
  array[N] int<lower=0> c;
}
parameters {
  vector[N] z;
}
model {
  z ~ std_normal();  // prior
  target += -0.5 * dot_self(z[order] - z);
  c ~ poisson_log(z);
}
