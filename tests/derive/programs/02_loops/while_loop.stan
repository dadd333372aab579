// outcomes: y 5
data {
  int<lower=0> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real b;
  real<lower=0> s;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  int i = N;
  while (i > 0) {
    y[i] ~ normal(b * x[i], s);
    i -= 1;
  }
}
