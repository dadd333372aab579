// outcomes: c 5
data {
  int<lower=0> N;
  vector[N] x;
  array[N] int<lower=0> c;
}
parameters {
  real a;
}
model {
  a ~ normal(0, 1);  // prior
  c ~ poisson(exp(1 + a + x)) T[ , 5];
}
