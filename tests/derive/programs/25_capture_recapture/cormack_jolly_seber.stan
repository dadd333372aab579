// outcomes: B 2
// check: units
functions {
  int first_capture(array[] int y) {
    for (k in 1:size(y)) {
      if (y[k]) return k;
    }
    return 0;
  }
  int last_capture(array[] int y) {
    int last = 0;
    for (k in 1:size(y)) {
      if (y[k]) last = k;
    }
    return last;
  }
}
data {
  int<lower=1> J;
  int<lower=1> T;
  array[J, T] int<lower=0, upper=1> B;
}
transformed data {
  array[J] int first;
  array[J] int last;
  for (j in 1:J) {
    first[j] = first_capture(B[j]);
    last[j] = last_capture(B[j]);
  }
}
parameters {
  real<lower=0, upper=1> p;
  real<lower=0, upper=1> q;
}
transformed parameters {
  vector[T] chi;
  chi[T] = 1;
  for (k in 1:(T - 1)) chi[T - k] = 1 - p + p * (1 - q) * chi[T - k + 1];
}
model {
  p ~ beta(2, 3);  // prior
  for (j in 1:J) {
    if (first[j] > 0) {
      for (k in (first[j] + 1):last[j]) {
        1 ~ bernoulli(p);  // no replicates: hand
        B[j, k] ~ bernoulli(q);
      }
      1 ~ bernoulli(chi[last[j]]);
    }
  }
}
