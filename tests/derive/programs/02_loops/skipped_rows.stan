// outcomes: y 3
data {
  int<lower=0> N;
  vector[N] x;
  array[N] int<lower=0, upper=1> seen;
  vector[N] y;
}
parameters {
  real b;
  real<lower=0> s;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  for (i in 1:N) {
    if (!seen[i]) continue;
    y[i] ~ normal(b * x[i], s);
  }
}
