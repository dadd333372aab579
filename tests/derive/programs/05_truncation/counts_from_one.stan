// outcomes: n 5
data {
  int<lower=0> N;
  vector[N] x;
  array[N] int<lower=1> n;
}
parameters {
  real a;
}
model {
  a ~ normal(0, 1);  // prior
  for (i in 1:N) n[i] ~ poisson(exp(a + x[i])) T[1, ];
}
