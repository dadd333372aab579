// outcomes: y 3
data {
  int<lower=0> N;
  int<lower=1> J;
  vector[N] x;
  array[N] int<lower=0, upper=1> seen;
  vector[N] y;
}
parameters {
  real b;
  real<lower=0> s;
  vector[J] unknown;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  vector[N] full;
  int next = 1;
  for (i in 1:N) {
    if (seen[i]) {
      full[i] = y[i];
    } else {
      full[i] = unknown[next];
      next += 1;
    }
  }
  full ~ normal(b * x, s);
}
