// outcomes: c 3
data {
  int<lower=0> N;
  vector[N] x;
  array[N] int<lower=0, upper=1> seen;
  array[N] int<lower=0> c;
}
parameters {
  real a;
}
model {
  a ~ normal(0, 1);  // prior
  for (i in 1:N) {
    if (seen[i] == 1) c[i] ~ poisson_log(a + x[i]);
  }
}
