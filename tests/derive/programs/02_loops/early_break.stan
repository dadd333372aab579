// outcomes: y 3
data {
  int<lower=0> N;
  int<lower=1> K;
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
  for (i in 1:N) {
    if (i > K) break;
    y[i] ~ normal(b * x[i], s);
  }
}
